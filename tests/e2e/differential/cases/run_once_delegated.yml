- hosts: all
  gather_facts: false
  tasks:
    - note: {say: on head}
      run_once: true
      delegate_to: head
      register: asked
    - note: {say: done, value: "{{ asked.host }}"}
