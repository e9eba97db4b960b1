- hosts: all
  gather_facts: false
  tasks:
    - block:
        - include_tasks: "{{ item }}"
          loop: [nosuch_a.yml, nosuch_b.yml]
          when: number == 2
      rescue:
        - note: {say: rescued}
    - note: {say: done}
