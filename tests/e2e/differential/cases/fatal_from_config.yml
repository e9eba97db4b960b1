# config: any_errors_fatal = true
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: first, fail_on: [n6]}
    - note: {say: done}
