mounts_paths: [/home, /scratch]
mounts_lustre: false
mounts_gpfs: false
mounts_cache: false
mounts_local_disk: false
