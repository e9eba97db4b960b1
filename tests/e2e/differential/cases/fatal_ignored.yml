- hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - note: {say: ignored, fail_on: [n1]}
      ignore_errors: true
    - note: {say: done}
