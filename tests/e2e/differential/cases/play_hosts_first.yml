- hosts: all
  gather_facts: false
  tasks:
    - note: {say: thin out, fail_on: [n1]}
    - note: {say: leader}
      when: inventory_hostname == ansible_play_hosts | first
