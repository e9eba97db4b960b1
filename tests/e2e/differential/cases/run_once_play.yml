- hosts: all
  gather_facts: false
  run_once: true
  tasks:
    - note: {say: one}
    - note: {say: everyone}
      run_once: false
