network_mtu: 9000
network_bonded: false
network_ipv6: false
network_vlans: []
network_routes: []
network_fabric: ethernet
