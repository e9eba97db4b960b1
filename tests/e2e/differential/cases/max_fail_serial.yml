- hosts: all
  gather_facts: false
  serial: [2, 3]
  max_fail_percentage: 30
  tasks:
    - note: {say: first, fail_on: [n5]}
    - note: {say: done}
