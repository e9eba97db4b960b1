base_hardened: false
base_proxy: ""
base_swap: false
base_kdump: false
base_sysctl: {vm.swappiness: 1, net.core.somaxconn: 4096, kernel.pid_max: 4194304}
