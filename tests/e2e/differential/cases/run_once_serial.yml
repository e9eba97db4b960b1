- hosts: all
  gather_facts: false
  serial: 4
  tasks:
    - note: {say: once}
      run_once: true
      register: elected
    - note: {say: done, value: "{{ elected.host }}"}
