# quick: yes
- hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - note: {say: first}
    - note: {say: second, fail_on: [n6]}
    - note: {say: done}
