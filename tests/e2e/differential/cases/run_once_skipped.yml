- hosts: all
  gather_facts: false
  tasks:
    - note: {say: once}
      run_once: true
      when: number > 1
      register: tried
    - note: {say: done, value: "{{ tried is skipped }}"}
