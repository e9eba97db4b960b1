# states: any
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: first, fail_on: [n1], unreachable_on: [n4, n5, n6]}
    - meta: clear_host_errors
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: second}
