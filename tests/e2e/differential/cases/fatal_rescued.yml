- hosts: all
  gather_facts: false
  tasks:
    - any_errors_fatal: true
      block:
        - note: {say: try, fail_on: [n5]}
        - note: {say: rest}
      rescue:
        - note: {say: rescue}
      always:
        - note: {say: always}
    - note: {say: after}
