# quick: yes
- hosts: all
  gather_facts: false
  tasks:
    - block:
        - note: {say: once, fail_on: [n1]}
          run_once: true
      always:
        - note: {say: always}
    - note: {say: done}
