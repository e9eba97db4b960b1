- hosts: all
  gather_subset: ["!all", "!min", platform]
  tasks:
    - template: {src: table.j2, dest: "{{ out }}/table.{{ inventory_hostname }}"}
      when: ansible_facts.system == 'Linux' and number > 4
