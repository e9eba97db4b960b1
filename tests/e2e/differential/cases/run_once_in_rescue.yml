# quick: yes
- hosts: all
  gather_facts: false
  tasks:
    - block:
        - note: {say: try, fail_on: [n3, n5]}
        - note: {say: once in block}
          run_once: true
      rescue:
        - note: {say: once in rescue}
          run_once: true
          register: rescuer
      always:
        - note: {say: once in always}
          run_once: true
    - note: {say: done, value: "{{ rescuer.host | default('nobody') }}"}
