# ours: --nsets 6
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: before, fail_on: [n1]}
    - note: {say: once}
      run_once: true
      register: elected
    - note: {say: done, value: "{{ elected.host }}"}
