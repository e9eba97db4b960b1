- hosts: all
  gather_facts: false
  max_fail_percentage: 40
  tasks:
    - note: {say: first, fail_on: [n1, n2]}
    - note: {say: done}
