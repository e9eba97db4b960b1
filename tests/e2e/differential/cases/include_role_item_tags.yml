- hosts: all
  gather_facts: false
  strategy: "{{ chosen | default('linear') }}"
  tasks:
    - include_role: {name: "{{ item }}", apply: {tags: ["{{ item }}"]}}
      loop: [plain]
    - note: {say: done}
