# NusaX sentiment: the same 1,000 texts in 12 languages, translated by native speakers
defaults: [stsb_id, _self_]
repo: mteb/NusaX-senti
revision: 7b2ff4facde8a6473f667a38edef1d03ce9ca0dc
gold: null
labels: [negative, neutral, positive]
language: ind  # ind, eng, jav, sun, min, ace, ban, bbc, bjn, bug, mad or nij
train_language: null
