# part: yes
- hosts: all
  gather_facts: false
  serial: [1, 100%]
  tasks:
    - note: {say: upgrade, fail_on: [n1]}
    - note: {say: done}
