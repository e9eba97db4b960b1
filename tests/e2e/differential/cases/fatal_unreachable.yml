- hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - note: {say: first, unreachable_on: [n1]}
    - note: {say: done}
