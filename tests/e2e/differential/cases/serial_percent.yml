- hosts: all
  gather_facts: false
  serial: 70%
  tasks:
    - note: {say: upgrade, value: "{{ ansible_play_batch }}"}
