title: Dynamical Systems in Computer Vision
author: the dynamic-textures contributors
copyright: "2027"

# Set the URL when you publish. The source and Binder links then appear.
repository:
  url: ""
  branch: main

execute:
  execute_notebooks: "off" # papermill has run them
only_build_toc_files: true
bibtex_bibfiles: [book/references.bib]

launch_buttons:
  notebook_interface: jupyterlab
  binderhub_url: ""
  colab_url: ""

html:
  use_repository_button: false
  use_edit_page_button: false

parse:
  myst_enable_extensions: [amsmath, colon_fence, dollarmath]

sphinx:
  recursive_update: true # without it, the theme's phone menu does not open
  config:
    # Jupyter Book's own list, less Thebe, which points at a CDN.
    extensions:
      - dtcore.commands.site_extension
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_exercise
      - sphinx_external_toc
      - sphinx_multitoc_numbering
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
      - sphinx-mathjax-offline
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_default_style: plain
    default_role: code
    exercise_style: solution_follow_exercise # or a link in a solution's bar takes the tap
    html_css_files: [book.css]
    html_js_files: [[book.js, {defer: defer, priority: 400}]] # before MathJax
    html_static_path: [book/_static]
    html_theme_options:
      navbar_persistent: [] # or the search box appears twice
    myst_heading_anchors: 3
    napoleon_use_ivar: true
    nb_render_markdown_format: myst
    nitpick_ignore_regex: [["py:.*", ".*"]] # types in docstrings are prose
