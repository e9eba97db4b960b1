- hosts: all
  gather_facts: false
  tasks:
    - run_once: true
      block:
        - note: {say: one}
        - note: {say: two}
          register: second
    - note: {say: done, value: "{{ second.host }}"}
