scheduler_kind: slurm
scheduler_memory_mb: 256000
scheduler_containers: false
scheduler_power_saving: false
