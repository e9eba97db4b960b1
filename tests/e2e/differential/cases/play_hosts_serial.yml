- hosts: all
  gather_facts: false
  serial: 4
  tasks:
    - note: {say: thin out, fail_on: [n2]}
    - note: {say: left, value: "{{ [ansible_play_hosts, ansible_play_hosts_all, ansible_play_batch] }}"}
