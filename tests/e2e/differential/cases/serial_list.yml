# quick: yes
- hosts: all
  gather_facts: false
  serial: [1, 50%, 1]
  tasks:
    - note: {say: stop}
    - note: {say: done}
