exports_paths: [/home, /scratch, /apps]
exports_quotas: false
exports_rdma: false
