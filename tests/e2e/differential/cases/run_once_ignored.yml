- hosts: all
  gather_facts: false
  tasks:
    - note: {say: once, fail_on: [n1]}
      run_once: true
      ignore_errors: true
      register: tried
    - note: {say: done, value: "{{ tried is failed }}"}
