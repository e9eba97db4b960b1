- hosts: all
  gather_facts: false
  tasks:
    - note: {say: first, fail_on: [n2], unreachable_on: [n5]}
    - note: {say: ignored, fail_on: [n1]}
      ignore_errors: true
    - note: {say: away, unreachable_on: [n6]}
      ignore_unreachable: true
    - note: {say: done}
