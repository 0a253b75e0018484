# What hydra/launcher=submitit_slurm asks for each job. Change any with hydra.launcher.KEY=VALUE.
cpus_per_task: 2
mem_gb: 8
timeout_min: 120
max_num_timeout: 3  # a job that runs out of time is requeued this often; one that is pre-empted, always
array_parallelism: 32
