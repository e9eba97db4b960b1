- hosts: all
  gather_facts: false
  tasks:
    - block:
        - block:
            - note: {say: break, fail_on: [n4]}
              any_errors_fatal: true
          always:
            - note: {say: inner}
      always:
        - note: {say: outer}
    - note: {say: done}
