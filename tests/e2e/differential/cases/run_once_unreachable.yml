- hosts: all
  gather_facts: false
  tasks:
    - note: {say: before}
    - note: {say: once, unreachable_on: [n1]}
      run_once: true
    - note: {say: after}
