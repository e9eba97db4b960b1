---
cluster_name: example
time_servers: [admin1]
# Set this to configure an image or a scratch directory instead of the running system.
site_root: ""
