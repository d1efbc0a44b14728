EXPORT_OPTIONS={}
export_model=import_model=None
