- hosts: all
  gather_facts: false
  max_fail_percentage: 10
  tasks:
    - note: {say: first, unreachable_on: [n1, n6]}
    - note: {say: done}
