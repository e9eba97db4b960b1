- hosts: all
  gather_facts: false
  tasks:
    - note: {say: before, fail_on: [n1, n2, n4], unreachable_on: [n3]}
    - note: {say: once}
      run_once: true
      register: elected
    - note: {say: done, value: "{{ elected.host }}"}
