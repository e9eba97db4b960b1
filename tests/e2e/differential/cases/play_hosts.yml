# part: yes
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: all, value: "{{ [ansible_play_hosts, ansible_play_hosts_all, ansible_play_batch] }}"}
    - note: {say: thin out, fail_on: [n2], unreachable_on: [n6]}
    - note: {say: left, value: "{{ [ansible_play_hosts, ansible_play_hosts_all, ansible_play_batch] }}"}
