- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {colour: "for {{ item }}"}
      delegate_to: "{{ item }}"
      delegate_facts: true
      loop: [head, n7]
      run_once: true
    - note: {say: read, value: "{{ hostvars.head.colour }} {{ hostvars.n7.colour }}"}
