- hosts: all
  gather_facts: false
  tasks:
    - note: {say: wait}
    - shell: "sleep 1; echo secret > {{ out }}/made"
      when: inventory_hostname == 'n1'
    - fetch: {src: "{{ out }}/made", dest: "{{ playbook_dir }}/keys/munge.key", flat: true}
      when: inventory_hostname == 'n1'
    - copy: {src: "{{ playbook_dir }}/keys/munge.key", dest: "{{ out }}/{{ inventory_hostname }}"}
      when: inventory_hostname == 'n6'
