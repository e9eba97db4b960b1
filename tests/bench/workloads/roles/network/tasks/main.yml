- name: Check the MTU
  assert: {that: "network_mtu >= 1500 and network_mtu <= 9216", quiet: true}
- name: Derive the address
  set_fact:
    address: "10.1.{{ rack }}.{{ slot | int + 1 }}"
- name: Derive the gateway
  set_fact:
    gateway: "10.1.{{ rack }}.254"
- name: Derive the fabric address
  set_fact:
    fabric_address: "10.2.{{ rack }}.{{ slot }}"
  when: network_fabric != 'ethernet'
- name: Check the address
  assert: {that: "address != gateway", quiet: true}
- name: Bond the interfaces
  command: "echo bond0"
  when: network_bonded
- name: Add the VLANs
  command: "echo vlan {{ item }}"
  when: item > 1
  loop: "{{ network_vlans }}"
- name: Add the routes
  command: "echo route {{ item }}"
  when: item != gateway
  loop: "{{ network_routes }}"
- name: Turn IPv6 on
  command: "echo ipv6"
  when: network_ipv6
- name: Load the InfiniBand drivers
  command: "echo mlx5_ib"
  when: network_fabric == 'infiniband'
- name: Load the Slingshot drivers
  command: "echo cxi"
  when: network_fabric == 'slingshot'
- name: Forward packets
  command: "echo forward"
  when: "'gateways' in group_names"
- name: Write the interface
  template: {src: interface.j2, dest: "{{ base }}/interface", mode: "0644"}
  notify: Restart the network
