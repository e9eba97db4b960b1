# What is worked out once must follow each host, each loop item and each later change.
# mitogen: it makes no directory for a later ansible_remote_tmp, also under one ansible-playbook
- hosts: all
  gather_facts: false
  environment: {FROM_PLAY: play}
  tasks:
    - block:
        - command: printenv FROM_PLAY FROM_BLOCK FROM_TASK
          environment: {FROM_TASK: "{{ item }}"}
          loop: [a, "{{ inventory_hostname }}"]
          when: item != 'n2'
          register: seen
      environment: {FROM_BLOCK: block}
      when: number | default(0) < 6
    - note: {say: seen, value: "{{ seen.results | map(attribute='stdout', default='-') | list }}"}
    - set_fact: {ansible_remote_tmp: "{{ playbook_dir }}/tmp.{{ number % 2 }}"}
    - copy: {content: "{{ number }}", dest: "{{ out }}/{{ inventory_hostname }}"}
    - find: {paths: "{{ playbook_dir }}", patterns: "tmp.{{ number % 2 }}", file_type: directory}
      register: made
    - note: {say: made, value: "{{ made.matched }}"}
    - note: {say: never}
      when: number is not not valid(
      ignore_errors: true
    - double: {number: "{{ number }}"}
      register: doubled
    - note: {say: done, value: "{{ doubled.answer }}"}
