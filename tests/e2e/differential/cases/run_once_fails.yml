- hosts: all
  gather_facts: false
  tasks:
    - note: {say: before}
    - note: {say: once, fail_on: [n1]}
      run_once: true
    - note: {say: done}
