# SemRel 2024: pairs written in Indonesian, their relatedness scored by native speakers
defaults: [stsb_id, _self_]
repo: SemRel/SemRel2024
config: ind
revision: ef5c383d1b87eb8feccde3dfb7f95e42b1b050dd
gold: null
