- hosts: all
  gather_facts: false
  tasks:
    - note: {say: each, value: "{{ item }}"}
      loop: "{{ ansible_play_hosts }}"
      run_once: true
      register: all_items
    - note: {say: done, value: "{{ all_items.results | map(attribute='value') | list }}"}
