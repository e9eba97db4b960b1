base: "/var/tmp/site/{{ inventory_hostname }}"
site_sysctl: {vm.swappiness: 10}
in_repair: []
to_drain: []
renew_keys: false
