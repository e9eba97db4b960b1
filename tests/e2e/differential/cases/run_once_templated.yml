# args: -e single=true
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: single}
      run_once: "{{ single | bool }}"
    - note: {say: everyone}
      run_once: "{{ not single | bool }}"
