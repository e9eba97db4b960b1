- hosts: all
  gather_facts: false
  tasks:
    - note: {say: gather, facts: {address: "10.0.0.{{ number }}"}, unreachable_on: [n2]}
    - template: {src: hosts.j2, dest: "{{ out }}/hosts.{{ inventory_hostname }}"}
      when: number in [1, 6]
