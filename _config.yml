title: Teaching learning agents
author: The teachlib authors
copyright: "2026"

# The one setting behind the Binder buttons and badge, such as https://github.com/OWNER/NAME.
# While it is empty they are absent. The workflow gives it as TEACHLIB_REPOSITORY instead.
repository:
  url: ""
  branch: HEAD

only_build_toc_files: true
exclude_patterns: [".*", "**/.*", dist, my_results, reproduced, results, sweeps, teachlib, tests]

execute:
  execute_notebooks: "off" # `teachlib build` runs them first, through papermill.
  stderr_output: error

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, substitution]

latex:
  use_jupyterbook_latex: false

sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - teachlib.publishing.extension
  config:
    language: en
    numfig: false # Our own figure numbers would be mistaken for the papers'.
    html_static_path: [book/_static]
    html_css_files: [teachlib.css]
    html_js_files: [teachlib.js]
    html_favicon: book/_static/favicon.svg
    html_theme_options:
      navbar_persistent: [] # A second search button would leave the phone menu dead.
    mathjax_path: mathjax/tex-svg-full.js
    myst_heading_anchors: 3
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    nb_render_markdown_format: myst
    nb_merge_streams: true
    autodoc_member_order: bysource
    autodoc_typehints: none
    autodoc_inherit_docstrings: false
    autodoc_preserve_defaults: true
    nitpick_ignore_regex: [["py:.*", ".*"]] # Other libraries' types: their indexes are online.
    add_module_names: true
    toc_object_entries: false
    default_role: literal
