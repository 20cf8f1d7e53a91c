title: fcnlab
author: the fcnlab contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", "_build", "notebooks", "src", "tests"]
execute:
  execute_notebooks: "off" # papermill has run them
parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]
sphinx:
  extra_extensions: [sphinx-mathjax-offline, sphinx.ext.autodoc, sphinx.ext.napoleon, sphinx.ext.viewcode]
  local_extensions: { page_setup: book }
  recursive_update: true
  config:
    autodoc_typehints: none
    autodoc_member_order: bysource
    autodoc_default_options:
      exclude-members: extra_repr, set_fit_request, set_predict_request, set_score_request, set_transform_request, set_decision_function_request, set_predict_proba_request
    html_css_files: [fcnlab.css]
    html_js_files: [fcnlab.js]
    html_show_search_summary: false # It fetches pages, which fails from a file; see page_setup.py.
    html_static_path: [book/_static]
    html_theme_options: { navbar_persistent: [] }
    myst_heading_anchors: 2
    nb_code_prompt_hide: Hide the code
    nb_code_prompt_show: Show the code
    napoleon_custom_sections: [[Attributes, params_style]]
    napoleon_use_param: false
    napoleon_use_rtype: false
