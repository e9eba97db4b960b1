- hosts: all
  gather_facts: false
  tasks:
    - copy: {content: "stage: one", dest: "{{ playbook_dir }}/out/stage.yml"}
      run_once: true
- hosts: all
  gather_facts: false
  vars_files: [out/stage.yml]
  tasks:
    - note: {say: first, value: "{{ stage }}"}
    - copy: {content: "stage: two", dest: "{{ playbook_dir }}/out/stage.yml"}
      run_once: true
    - note: {say: done, value: "{{ stage }}"}
