- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {ready: "{{ number > 3 }}", ports: [1, "{{ number }}"]}
    - note: {say: when}
      when: hostvars.n6.ready | bool and not hostvars.n1.ready | bool
    - note: {say: loop, value: "{{ item }}"}
      loop: "{{ hostvars.n1.ports + hostvars.n6.ports }}"
